// The opaque scene's depths, which several features of one program may read.
#ifndef HAS_SCENE_DEPTH
#define HAS_SCENE_DEPTH
uniform sampler2D scene_depth;
#endif
