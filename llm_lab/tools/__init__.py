"""The tools beside studies and reports: twins, pretests, the viewer and packages."""
