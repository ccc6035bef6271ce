"""The functions behind `import bcirobust as br`. They call what the rules' scripts call."""
