"""The main window, its pages, actions and menus."""
