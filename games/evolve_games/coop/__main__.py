"""`python -m evolve_games.coop AREA FILE.png` writes an area as a picture to edit."""

import argparse
from pathlib import Path

from evolve_games.coop.areas import OUR_AREAS, save_picture

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m evolve_games.coop", description=__doc__)
    parser.add_argument("area", choices=OUR_AREAS)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    try:
        save_picture(arguments.area, arguments.file)
    except OSError as error:
        parser.error(f"cannot write {arguments.file}: {error.strerror}")
