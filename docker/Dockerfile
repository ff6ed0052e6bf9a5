# One image for the web process and the workers. PyPI's build of torch runs on the CPU and on CUDA;
# TORCH_INDEX_URL names another package index for it, such as the one of PyTorch's much smaller CPU builds.
FROM python:3.14-slim
ARG TORCH_INDEX_URL
ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 GRAINMARK_DATA=/data HF_HOME=/data/models

COPY constraints.txt /constraints.txt
# Their dependencies come from the default index, since TORCH_INDEX_URL may lack the tested versions.
RUN pip install --constraint /constraints.txt --no-deps torch torchvision ${TORCH_INDEX_URL:+--index-url "$TORCH_INDEX_URL"} \
    && pip install --constraint /constraints.txt torch torchvision
COPY . /source
RUN pip install --constraint /constraints.txt /source && rm -r /source
COPY --chmod=755 docker/entrypoint /usr/local/bin/entrypoint

RUN useradd --uid 10001 --create-home grainmark && install -d -o grainmark /data /backups /secrets
USER grainmark
EXPOSE 8000
ENTRYPOINT ["entrypoint"]
CMD ["serve", "--host", "0.0.0.0"]
