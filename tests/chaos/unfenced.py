"""The command line with the parent check taken out, so that the fold accepts every commit."""

from vitto.cli.main import main
from vitto.projections import fold

if __name__ == "__main__":
    assert callable(fold.follows)  # were it renamed, the next line would take nothing out
    fold.follows = lambda record, head: True
    main()
