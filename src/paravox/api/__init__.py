"""The public functions and classes, which `paravox` exports."""
