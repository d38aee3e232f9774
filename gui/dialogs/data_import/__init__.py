"""The dialog that imports a table into a scenario."""
