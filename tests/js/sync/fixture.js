import { FakeNetwork, createOutline } from "./fake-network.js";
import { FakeServer } from "./fake-server.js";

/** Returns two users' tabs on a photo with three saved objects. */
export async function createFixture() {
  const server = new FakeServer();
  const network = new FakeNetwork(server);
  const changes = ["a", "b", "c"].map((object, index) => ({ op: "create", object, geometry: createOutline(index) }));
  await server.handleRequest(9, "", { id: "first", author: 9, changes });
  const [me, other] = [
    await network.openTab(network.createBrowser(1)),
    await network.openTab(network.createBrowser(2)),
  ];
  return { server, network, me, other };
}

export function assignClass({ store }, ids, classId) {
  store.commit(
    "name",
    [...ids].map((object) => ({ op: "update", object, class: classId })),
  );
}

export const getClasses = (objects) => ["a", "b", "c"].map((id) => objects.get(id)?.class);
