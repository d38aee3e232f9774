"""The entry point of the frozen app."""

import os
import sys

from main import main

if __name__ == "__main__":
    # The Linux bundle draws through X11, which Wayland desktops also serve.
    if sys.platform == "linux" and os.environ.get("QT_QPA_PLATFORM") != "offscreen":
        os.environ["QT_QPA_PLATFORM"] = "xcb"
    if sys.argv[1:] == ["--inventory"]:
        from resources.installer.inventory import iter_inventory

        print(*iter_inventory(), sep="\n")
    else:
        sys.exit(main())
