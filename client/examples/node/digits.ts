// Casts a variable on a tensord server, then has it classify handwritten digits with a Keras model.

import { createReadStream, readFileSync } from "node:fs";
import { join } from "node:path";

import { type Channel, createChannel, createClient } from "nice-grpc";

import { ModelServiceDefinition } from "./generated/tensord/v1/model_service";
import { SessionServiceDefinition } from "./generated/tensord/v1/session_service";
import { TensorServiceDefinition } from "./generated/tensord/v1/tensor_service";

async function castVariable(channel: Channel, session: string): Promise<void> {
  const tensors = createClient(TensorServiceDefinition, channel);
  const { tensor: w } = await tensors.createVariable({ session, value: { shape: [3n], values: [1.5, -2.5, 3.5] } });
  const { tensor: cast } = await tensors.cast({ session, x: w!.name, dtype: "int32" });
  const { values } = await tensors.eval({ session, outputs: [cast!.name] });
  console.log(`${w!.dtype} cast to ${cast!.dtype}: [${values[0].intValues.join(", ")}]`);
}

async function loadModel(channel: Channel, session: string, path: string): Promise<void> {
  async function* requests() {
    yield { header: { session, name: "model" } };
    for await (const data of createReadStream(path)) yield { data };
    yield { finish: true };
  }
  await createClient(ModelServiceDefinition, channel).loadModel(requests());
}

async function classify(channel: Channel, session: string, folder: string): Promise<void> {
  const count = 360n;
  const images = npyElements(join(folder, "models/digits-test-x.npy"));
  const labels = npyElements(join(folder, "digits/labels.npy"));
  const { values } = await createClient(TensorServiceDefinition, channel).eval({
    session,
    outputs: ["sum(argmax(model(images), axis=1) == labels)"],
    feeds: {
      images: { dtype: "float32", shape: [count, 8n, 8n, 1n], data: images },
      labels: { dtype: "int32", shape: [count], data: labels },
    },
  });
  console.log(`digits: ${values[0].intValues[0]} of ${count} right`);
}

/** Skips the header of a .npy file. What follows is laid out as `Tensor.data` is. */
function npyElements(path: string): Uint8Array {
  const file = readFileSync(path);
  return file.subarray(10 + file.readUInt16LE(8));
}

async function main([address, folder]: string[]): Promise<void> {
  if (!folder) throw new Error("usage: digits HOST:PORT DATA_FOLDER");
  const channel = createChannel(address);
  try {
    // The server deletes the session once it has been idle for a minute.
    const sessions = createClient(SessionServiceDefinition, channel);
    const { session } = await sessions.createSession({ idleTimeout: { seconds: 60n } });
    await castVariable(channel, session);
    await loadModel(channel, session, join(folder, "models/digits.keras"));
    await classify(channel, session, folder);
  } finally {
    channel.close();
  }
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
