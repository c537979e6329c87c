"""Workers as a loader starts them: before and after CUDA, and one that uses CUDA itself."""

import multiprocessing
import sys

import cuda_by_hand as cuda


def square(number):
    return number * number


def use_cuda(go):
    go.wait()
    cuda.start()
    cuda.launch()
    cuda.wait()


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    go = context.Event()
    early = context.Process(target=use_cuda, args=(go,))
    early.start()
    cuda.start()
    cuda.launch()
    go.set()
    with context.Pool(2) as pool:
        squares = pool.map(square, range(4))
    early.join()
    cuda.launch()
    cuda.wait()
    print(squares, early.exitcode)
