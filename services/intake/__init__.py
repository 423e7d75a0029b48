"""Files that are sent in: models, and labs' results."""
