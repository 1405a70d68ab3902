// A Node service that asks Vitto for context over HTTP, and publishes its work to Kafka.
//
//     npm install && node publish.js

import { randomUUID } from "node:crypto";
import { Kafka, logLevel, Partitioners } from "kafkajs";

const { VITTO_KAFKA = "127.0.0.1:19092", VITTO_URL = "http://127.0.0.1:3003", VITTO_TOKEN } = process.env;

const kafka = new Kafka({ brokers: VITTO_KAFKA.split(","), logLevel: logLevel.ERROR });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });

// An event counts once, so kafkajs may send it again as often as it likes.
const publish = (topic, event) =>
  producer.send({ topic, acks: -1, messages: [{ key: event.agentId, value: JSON.stringify(event) }] });

async function context(request) {
  try {
    const response = await fetch(`${VITTO_URL}/vitto-api/training/context`, {
      method: "POST",
      headers: VITTO_TOKEN ? { Authorization: `Bearer ${VITTO_TOKEN}` } : {},
      body: JSON.stringify(request),
      signal: AbortSignal.timeout(2000),
    });
    if (!response.ok) throw new Error((await response.json()).detail);
    return (await response.json()).messages;
  } catch (error) {
    console.warn(`Carrying on without context: ${error.message}`);
    return [];
  }
}

const task = { agentId: "backend", taskId: randomUUID(), prompt: "Add a health check to a NestJS controller." };
const messages = await context(task); // these go in front of the prompt, in your call to the model
const output = "@Get('health')\nhealth() {\n  return { status: 'ok' };\n}";

await producer.connect();
await publish("task.completed", { ...task, output, time: Date.now() });
await publish("outcome.reported", { agentId: task.agentId, taskId: task.taskId, success: true }); // its tests passed
await producer.disconnect();
console.log(`Task ${task.taskId} had ${messages.length} messages of context.`);
