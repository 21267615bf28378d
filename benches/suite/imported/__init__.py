"""sbfc running the models that fastText trained."""
