"""The offline help dialogs: glossary, keyboard shortcuts and About."""
