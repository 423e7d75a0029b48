"""The Python interface. `weighbridge` itself exports its public names."""
