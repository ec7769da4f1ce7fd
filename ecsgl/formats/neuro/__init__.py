"""Brain data, through nibabel: NIfTI, GIFTI, FreeSurfer's files, and tracts."""
