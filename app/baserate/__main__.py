"""`python -m baserate` is the `baserate` command."""

from baserate.cli.main import main

if __name__ == "__main__":
    main()
