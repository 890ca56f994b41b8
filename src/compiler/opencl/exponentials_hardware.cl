// These are the instructions that GLSL's own exp2 and log2 become on a GPU.
#define pgz_exp2 native_exp2
#define pgz_log2 native_log2
