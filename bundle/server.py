"""What a host starts from the bundle: `paws serve`."""

import sys

from paws.fronts.cli.main import main

if __name__ == "__main__":
    sys.argv[1:] = ["serve"]
    main()
