"""Dialogs. Each depends on the session and a parent widget, never on the main window."""
