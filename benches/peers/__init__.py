"""What `benches/run versus` needs: the same work on each durable engine, and ways to watch it."""
