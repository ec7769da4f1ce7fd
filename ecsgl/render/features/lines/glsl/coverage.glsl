// Antialiasing for an edge that the fragment shader cuts, which multisampling would not see.
#pragma pixel_extensions
#ifdef GL_ARB_sample_shading
#extension GL_ARB_sample_shading : enable
#endif

#pragma pixel_declarations
// Keep a share of the pixel's samples, by how many pixels its centre is inside the edge.
bool covered(float inside) {
#if defined(GL_ARB_sample_shading) && !IDS && !DEPTH_ONLY
    int samples = int(clamp(inside + 0.5, 0.0, 1.0) * float(max(gl_NumSamples, 1)) + 0.5);
    gl_SampleMask[0] = samples > 31 ? -1 : (1 << samples) - 1;
    return samples > 0;
#else
    return inside >= 0.0;
#endif
}
