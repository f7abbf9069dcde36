"""The built-in games. Each module or package here holds one as `GAME`, and is named after it."""
