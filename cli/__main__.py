"""`python -m rhexis.cli` is `rhexis`."""

from .main import main

if __name__ == "__main__":
    main()
