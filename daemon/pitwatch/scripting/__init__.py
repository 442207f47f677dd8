"""What `import pitwatch` offers to scripts and notebooks, on the same code as the commands."""
