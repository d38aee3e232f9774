"""General-purpose widgets and layouts, which depend on no session or experiment."""
