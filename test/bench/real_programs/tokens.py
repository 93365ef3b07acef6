"""For each line of input, issues or verifies a file's tokens with PyJWT: [--register] ACTION ALGORITHM KEY TOKENS."""

import sys
from pathlib import Path

import jwt

*flags, action, algorithm, key_file, tokens_file = sys.argv[1:]
if flags:
    import convoy.jwt

    convoy.jwt.register()

key = jwt.get_algorithm_by_name(algorithm).prepare_key(Path(key_file).read_bytes())
tokens = Path(tokens_file).read_text().split()
claims = [jwt.decode(token, options={"verify_signature": False}) for token in tokens]
for _ in sys.stdin:
    if action == "issue":
        assert all(jwt.encode(each, key, algorithm) for each in claims)
    else:
        assert all(jwt.decode(token, key, [algorithm]) for token in tokens)
    print("done", flush=True)
