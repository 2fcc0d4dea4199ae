"""`python -m ipu` is the `ipu` command."""

from ._command import main

raise SystemExit(main())
