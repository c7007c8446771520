"""A TensorFlow program that goes well or wrong in the way that its argument names."""

import sys

import keras
import tensorflow as tf


def train(batches=(4096, 4096, 4096), layers=4):
    model = keras.Sequential([keras.layers.Dense(width, "tanh") for width in (512, 64) * layers], name="net")
    model.build((None, 64))
    optimizer = keras.optimizers.SGD(0.01)

    @tf.function(jit_compile=True)
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(model(x)))
        optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
        return loss

    for batch in batches:
        step(tf.ones((batch, 64)))


def recompile():
    train(batches=range(8, 16), layers=1)


def exhaust():
    @tf.function(jit_compile=True)
    def nearest(x):
        scores = tf.matmul(x, x, transpose_b=True, name="scores")
        return tf.argmax(tf.nn.softmax(scores), -1)

    print(nearest(tf.ones((400_000, 8))))


def refuse():
    @tf.function(jit_compile=True)
    def words(x):
        return tf.strings.as_string(x)

    print(words(tf.ones(8)))


globals()[sys.argv[1]]()
