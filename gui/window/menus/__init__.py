"""The menu bar. Each module defines the actions of its menus."""
