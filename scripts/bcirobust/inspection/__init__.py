"""`bcirobust inspect`: what a recording holds, and a config to start from."""
