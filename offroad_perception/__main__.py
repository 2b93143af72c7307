"""`python -m offroad_perception`, which is also what torchrun and accelerate launch start."""

import sys

from offroad_perception.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
