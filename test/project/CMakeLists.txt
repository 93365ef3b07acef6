convoy_pytest(project FILES test_layout.py test_manual.py test_skips.py)
