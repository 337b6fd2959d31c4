"""Models with their own `train_step`, in the form that takes the state, as JAX needs, and in one that assigns it."""

import keras
from keras import layers, ops

from programs.common import ROWS, adam, flat, floats, program, some_of_each_weight, trained, with_weights


def values(variables):
    return [variable.value for variable in variables]


class Vae(keras.Model):
    """Takes images and noise."""

    def __init__(self):
        super().__init__()
        self.encoder = keras.Sequential(
            [
                keras.Input((6, 6, 1)),
                layers.Conv2D(3, 3, 2, "same", activation="relu"),
                layers.Flatten(),
                layers.Dense(4),
            ]
        )
        self.decoder = keras.Sequential(
            [
                keras.Input((2,)),
                layers.Dense(18, activation="tanh"),
                layers.Reshape((3, 3, 2)),
                layers.Conv2DTranspose(1, 3, 2, "same", activation="sigmoid"),
            ]
        )
        self.tracker = keras.metrics.Mean(name="elbo")
        self.built = True

    @property
    def metrics(self):
        return [self.tracker]

    def call(self, inputs):
        images, noise = inputs
        mean, log_variance = ops.split(self.encoder(images), 2, axis=-1)
        return self.decoder(mean + ops.exp(log_variance / 2) * noise), mean, log_variance

    def objective(self, trainable, fixed, inputs):
        (decoded, mean, log_variance), _ = self.stateless_call(trainable, fixed, inputs)
        divergence = ops.sum(mean**2 + ops.exp(log_variance) - log_variance - 1, axis=1) / 2
        return ops.mean(ops.sum(keras.losses.binary_crossentropy(inputs[0], decoded), axis=(1, 2)) + divergence)

    def train_step(self, data):
        arguments = values(self.trainable_variables), values(self.non_trainable_variables), data[0]
        self.optimizer.apply(ops.grad(self.objective)(*arguments), self.trainable_variables)
        self.tracker.update_state(self.objective(*arguments))
        return {"elbo": self.tracker.result()}


class StatelessVae(Vae):
    def train_step(self, state, data):
        trainable, fixed, optimizer, metrics = state
        gradients = ops.grad(self.objective)(trainable, fixed, data[0])
        metrics = self.tracker.stateless_update_state(metrics, self.objective(trainable, fixed, data[0]))
        trainable, optimizer = self.optimizer.stateless_apply(optimizer, gradients, trainable)
        return {"elbo": self.tracker.stateless_result(metrics)}, (trainable, fixed, optimizer, metrics)


class Gan(keras.Model):
    """Takes noise, with real samples as targets. It has two optimizers, and a penalty on the critic's gradient."""

    def __init__(self):
        super().__init__()
        self.generator = keras.Sequential(
            [keras.Input((3,)), layers.Dense(8), layers.BatchNormalization(), layers.LeakyReLU(), layers.Dense(5)]
        )
        self.critic = keras.Sequential([keras.Input((5,)), layers.Dense(8, activation="tanh"), layers.Dense(1)])
        self.generator_optimizer, self.critic_optimizer = adam(beta_1=0.5), keras.optimizers.SGD(0.05, momentum=0.5)
        self.generator_optimizer.build(self.generator.trainable_variables)
        self.critic_optimizer.build(self.critic.trainable_variables)
        self.trackers = [keras.metrics.Mean(name=name) for name in ("critic_loss", "generator_loss")]
        self.built = True

    @property
    def metrics(self):
        return self.trackers

    def call(self, noise):
        return self.generator(noise)

    def critic_loss(self, weights, real, fake):
        def score(x):
            return self.critic.stateless_call(weights, [], x)[0]

        slopes = ops.norm(ops.grad(lambda x: ops.sum(score(x)))((real + fake) / 2), axis=1)
        return ops.mean(ops.softplus(-score(real)) + ops.softplus(score(fake))) + ops.mean((slopes - 1) ** 2)

    def generator_loss(self, weights, critic_weights, noise):
        fake, _ = self.generator.stateless_call(
            weights, values(self.generator.non_trainable_variables), noise, training=True
        )
        return ops.mean(ops.softplus(-self.critic.stateless_call(critic_weights, [], fake)[0]))

    def train_step(self, data):
        noise, real = data
        fake = self.generator(noise, training=True)
        self.descend(0, self.critic_optimizer, self.critic, self.critic_loss, real, fake)
        critic_weights = values(self.critic.trainable_variables)
        self.descend(1, self.generator_optimizer, self.generator, self.generator_loss, critic_weights, noise)
        return {tracker.name: tracker.result() for tracker in self.trackers}

    def descend(self, tracker, optimizer, part, loss, *inputs):
        weights = values(part.trainable_variables)
        self.trackers[tracker].update_state(loss(weights, *inputs))
        optimizer.apply(ops.grad(loss)(weights, *inputs), part.trainable_variables)


class StatelessGan(Gan):
    def __init__(self):
        super().__init__()
        # This makes them part of the state that a step is given.
        self.optimizers_state = [*self.generator_optimizer.variables, *self.critic_optimizer.variables]

    def train_step(self, state, data):
        groups = (
            self.trainable_variables,
            self.non_trainable_variables,
            self.optimizer.variables,
            self.metrics_variables,
        )
        with keras.StatelessScope(list(zip(*map(keras.tree.flatten, (groups, state)), strict=True))) as scope:
            logs = super().train_step(data)
        return logs, tuple([scope.get_current_value(variable) for variable in group] for group in groups)


@program
def vae(kind=StatelessVae, **options):
    model = with_weights(kind())
    model.compile(adam(), **options)
    model.optimizer.build(model.trainable_variables)
    return trained(model, (1 / (1 + 2 ** floats(ROWS, 6, 6, 1)), floats(ROWS, 2, seed=1)))


@program
def gan(kind=StatelessGan, **options):
    model = kind()
    with_weights(model.generator), with_weights(model.critic)
    model.compile(**options)
    results = trained(model, floats(ROWS, 3), floats(ROWS, 5, seed=1))
    return results | {"weights": flat([some_of_each_weight(model.generator), some_of_each_weight(model.critic)])}
