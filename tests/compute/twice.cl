kernel void twice(global const int* from, global int* to) {
    to[get_global_id(0)] = 2 * from[get_global_id(0)];
}
