"""What several examples share. A job that imports this package takes it along to the cluster."""
