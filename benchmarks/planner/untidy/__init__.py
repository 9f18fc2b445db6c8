"""Office jobs with side effects, on servers whose replies are as untidy as real ones. See docs/models.md."""
