"""The calls that `kappa_cli` exports. docs/python.md describes them."""
