"""Installs packages from conda-forge, and all that they need: conda_install.py FOLDER "PACKAGE..." [PLATFORM]."""

import asyncio
import os
import sys

from rattler import BuildString, GenericVirtualPackage, PackageName, Platform, Version, install, solve


async def install_packages(folder: str, packages: str, platform: Platform) -> None:
    # Stated rather than detected, since the platform may be another than this machine's.
    system = {"__glibc": "2.36", "__linux": "5.10", "__unix": "0"}
    virtual = [
        GenericVirtualPackage(PackageName(name), Version(version), BuildString("0")) for name, version in system.items()
    ]
    records = await solve(["conda-forge"], packages.split(), platforms=[platform, "noarch"], virtual_packages=virtual)
    await install(records, folder, platform=platform, show_progress=False)


if __name__ == "__main__":
    asyncio.run(
        install_packages(sys.argv[1], sys.argv[2], Platform(sys.argv[3]) if sys.argv[3:] else Platform.current())
    )
    os._exit(0)  # rattler's threads can abort an interpreter that is shutting down.
