"""The subcommands of ``geon-lab``, one module each. Its ``run`` takes the options by name."""
