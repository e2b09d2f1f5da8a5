import type { Pack } from "../analysis.ts";

export const CONTAINERS: Pack = {
  "containers.delete-volumes": {
    destructive: true,
    reason: "It deletes volumes, and the data in them.",
    alternative: "docker compose down",
    fits: ["docker compose down", "docker-compose down"],
    hits: ["docker-compose -f dev.yml down -v", "podman volume prune -f"],
    misses: ["docker compose down", "docker volume ls"],
  },
  "containers.prune": {
    destructive: true,
    reason: "It removes containers, images or services, which may not be this project's.",
    alternative: "docker system df",
    fits: ["docker * prune"],
    hits: ["docker system prune -af", "docker rm -f $(docker ps -aq)"],
    misses: ["docker ps -a"],
  },
  "containers.local-data": {
    destructive: true,
    reason: "It deletes the data of a local stack or a virtual machine.",
    hits: ["supabase stop --no-backup", "ddev delete -Oy"],
    misses: ["supabase stop", "ddev restart"],
  },
  "containers.host-access": {
    reason: "It gives a container the run of this machine, or its credentials.",
    hits: ["docker run --privileged alpine", "docker run -v /:/host alpine"],
    misses: ['docker run --rm -v "$PWD":/src node npm test'],
  },
};

export const CLUSTERS: Pack = {
  "clusters.delete": {
    destructive: true,
    reason: "It deletes resources from a cluster, or takes them out of service.",
    alternative: "kubectl delete -f FILE --dry-run=client",
    fits: ["kubectl delete -f|--filename"],
    hits: ["kubectl -n prod delete pvc data", "helm del api"],
    misses: ["kubectl delete pod x --dry-run=server", "kubectl get pods -l app=delete"],
  },
  "clusters.change": {
    effect: "publish",
    broad: true,
    reason: "It changes what runs in a cluster.",
    alternative: "kubectl diff -f FILE",
    fits: ["kubectl apply|replace|create -f|--filename"],
    hits: ["kubectl rollout restart deploy/api"],
    misses: ["kubectl rollout status deploy/api", "helm upgrade api . --dry-run"],
  },
};
