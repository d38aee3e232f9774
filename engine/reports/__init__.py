"""The wording that experiments share."""
