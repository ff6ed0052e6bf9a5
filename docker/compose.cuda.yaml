# docker compose -f compose.yaml -f compose.cuda.yaml up
services:
  web: &on-gpu
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]
  models: *on-gpu
