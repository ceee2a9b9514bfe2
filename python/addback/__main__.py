"""`python -m addback`."""

import sys

from addback.cli import main

if __name__ == "__main__":
    sys.exit(main())
