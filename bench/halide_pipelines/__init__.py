"""The workloads written in Halide, the strongest of the benchmark's peers.

algorithms.py says what each workload computes, and cpu_schedules.py and gpu_schedules.py say how.
compile_halide.py compiles them ahead of time, and peers/halide_aot.py times the libraries.
"""
