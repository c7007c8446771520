"""TensorFlow programs, each without and with the remedy that it is named after."""

import keras
import numpy as np
import tensorflow as tf
from pairs import run_pairs

compiled = tf.function(jit_compile=True)


def gradient(loss, variables, *arguments):
    @compiled
    def step(*arguments):
        with tf.GradientTape() as tape:
            value = loss(*arguments)
        return value, tape.gradient(value, variables)

    step(*arguments)


def donate(is_mended):
    cache = tf.ones((8192, 1024))
    if is_mended:
        variable = tf.Variable(cache)

        @compiled
        def update(scale):
            variable.assign(variable * scale)

        update(tf.constant(2.0))
    else:
        compiled(lambda cache, scale: cache * scale)(cache, tf.constant(2.0))


def checkpoint_layers(is_mended):
    dense = keras.layers.Dense
    blocks = [keras.Sequential([keras.Input((64,)), dense(1024, "tanh"), dense(64)]) for _ in range(8)]

    def loss(x):
        for block in blocks:
            x = tf.recompute_grad(block)(x) if is_mended else block(x)
        return tf.reduce_mean(tf.square(x))

    gradient(loss, [weight for block in blocks for weight in block.trainable_variables], tf.ones((4096, 64)))


def pieces(is_mended):
    @compiled
    def nearest(queries, keys):
        def of(piece):
            return tf.argmax(tf.nn.softmax(tf.matmul(piece, keys, transpose_b=True)), -1)

        if is_mended:
            return tf.map_fn(of, tf.reshape(queries, (8, -1, 16)), fn_output_signature=tf.int64)
        return of(queries)

    nearest(tf.ones((8192, 16)), tf.ones((8192, 16)))


def pieces_under_gradient(is_mended):
    w = tf.Variable(tf.ones((16, 8192)))

    def of(piece):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.reduce_logsumexp(piece @ w, -1))
        return tape.gradient(loss, w)

    @compiled
    def step(x):
        if not is_mended:
            return of(x)
        total = tf.zeros_like(w)
        for piece in tf.reshape(x, (8, -1, 16)):
            total += of(piece)
        return total

    step(tf.ones((8192, 16)))


def pass_as_argument(is_mended):
    table = np.random.default_rng(0).random((2048, 2048), np.float32)
    if is_mended:
        compiled(lambda x, table: x @ table)(tf.ones((8, 2048)), tf.constant(table))
    else:
        compiled(lambda x: x @ table)(tf.ones((8, 2048)))


def cast_down(is_mended):
    @compiled
    def product(x, w):
        return x @ tf.cast(w, x.dtype) if is_mended else tf.cast(x, w.dtype) @ w

    product(tf.ones((2048, 2048), tf.bfloat16), tf.ones((2048, 2048)))


def pad_to_few_shapes(is_mended):
    total = tf.function(lambda x: tf.reduce_sum(tf.tanh(x)), [tf.TensorSpec((None, 8))], jit_compile=True)
    for length in range(9, 17):
        x = tf.ones((length, 8))
        total(tf.pad(x, [(0, 32 - length), (0, 0)]) if is_mended else x)


def trace_the_constant(is_mended):
    scaled = compiled(lambda x, rate: x * rate)
    for step in range(2, 10):
        scaled(tf.ones(8), tf.constant(step / 3) if is_mended else step / 3)


def compile_once(is_mended):
    once = compiled(lambda x: tf.tanh(x) + 1)
    for _ in range(8):
        (once if is_mended else compiled(lambda x: tf.tanh(x) + 1))(tf.ones(8))


def roll_the_loop(is_mended):
    @compiled
    def settle(x):
        for _ in tf.range(200) if is_mended else range(200):
            x = tf.tanh(x @ x)
        return x

    settle(tf.ones((16, 16)))


def shrink_arguments(is_mended):
    layer = keras.layers.Dense(4096, dtype="bfloat16" if is_mended else "float32")
    layer.build((1, 4096))
    compiled(lambda: tf.reduce_max(layer.kernel))()


def get_optimized_text(is_mended):
    function = compiled(lambda x: tf.tanh(x) + 2)
    text = function.experimental_get_compiler_ir(tf.ones(8))(stage="optimized_hlo" if is_mended else "hlo")
    assert ("is_scheduled=true" in text) == is_mended, text


run_pairs(
    donate,
    checkpoint_layers,
    pieces,
    pieces_under_gradient,
    pass_as_argument,
    cast_down,
    pad_to_few_shapes,
    trace_the_constant,
    compile_once,
    roll_the_loop,
    shrink_arguments,
    get_optimized_text,
)
