"""convcheck runs this file, with a socket, a GPU's ordinal or -1, and a folder of its own."""

import os
import sys

if __name__ == "__main__":
    # So far it has named an empty folder, so that sitecustomize could not load a stale .pyc.
    sys.pycache_prefix = os.environ.get("PYTHONPYCACHEPREFIX") or None
    home = os.path.dirname(os.path.realpath(__file__))
    sys.path.insert(0, home)
    from convcheck_adapter.server import serve

    sys.path[:] = [folder for folder in sys.path if folder != home]
    serve(int(sys.argv[1]), int(sys.argv[2]), folder=sys.argv[3])
