// Lays a small graph out: edges pull, and all points push each other apart.
// The forces are those of t-SNE, which keeps clusters apart and their members together.

const STEPS = 300;
const [FIRST_PULL, LAST_PULL] = [8, 1.5];

// Adds up the push on each point, and returns the sum of all pairs' closeness.
function repel(x, y, pushX, pushY) {
  let closeness = 1e-9;
  for (let a = 0; a < x.length; a++) {
    const ownX = x[a], ownY = y[a];
    let sumX = 0, sumY = 0;
    for (let b = 0; b < a; b++) {
      const dx = ownX - x[b], dy = ownY - y[b];
      const q = 1 / (1 + dx * dx + dy * dy);
      closeness += 2 * q;
      sumX += q * q * dx; sumY += q * q * dy;
      pushX[b] -= q * q * dx; pushY[b] -= q * q * dy;
    }
    pushX[a] += sumX; pushY[a] += sumY;
  }
  return closeness;
}

// Moves `points` ({x, y}) in place. `edges` holds pairs of indexes.
export function arrange(points, edges, { warm }) {
  const n = points.length;
  const x = Float64Array.from(points, (point) => point.x);
  const y = Float64Array.from(points, (point) => point.y);
  const [speedX, speedY] = [new Float64Array(n), new Float64Array(n)];
  for (let step = warm ? 0.8 * STEPS : 0; step < STEPS; step++) {
    const [pushX, pushY] = [new Float64Array(n), new Float64Array(n)];
    const closeness = repel(x, y, pushX, pushY);
    // A stronger pull at first lets clusters form before they spread out.
    const strength = LAST_PULL + (FIRST_PULL - LAST_PULL) * Math.max(0, 1 - step / (0.7 * STEPS));
    const pull = (strength * n) / (2 * Math.max(edges.length, n));
    for (const [a, b] of edges) {
      const dx = x[a] - x[b], dy = y[a] - y[b];
      const force = (0.2 * pull) / (1 + dx * dx + dy * dy);
      speedX[a] -= force * dx; speedY[a] -= force * dy;
      speedX[b] += force * dx; speedY[b] += force * dy;
    }
    const push = (0.2 * n) / closeness;
    for (let a = 0; a < n; a++) {
      // A slight pull to the centre keeps unconnected points in view.
      speedX[a] = 0.8 * (speedX[a] + push * pushX[a] - 0.0004 * x[a]);
      speedY[a] = 0.8 * (speedY[a] + push * pushY[a] - 0.0004 * y[a]);
      x[a] += speedX[a];
      y[a] += speedY[a];
    }
  }
  points.forEach((point, a) => Object.assign(point, { x: x[a], y: y[a] }));
}
