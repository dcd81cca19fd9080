FROM python:3.13-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 libharfbuzz-subset0 libpango-1.0-0 libpangoft2-1.0-0 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --uid 10001 reasonbook \
    && install --directory --owner reasonbook --mode 700 /data

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[xgboost,lightgbm,catboost,onnx,ses,bisg]' \
    && rm -rf /source

# The installed package is read-only to this user, so the compiled tree kernel is cached with the data.
ENV REASONBOOK_HOME=/data NUMBA_CACHE_DIR=/data/numba PYTHONUNBUFFERED=1
USER reasonbook
WORKDIR /data
VOLUME /data
EXPOSE 8000
CMD ["reasonbook", "serve", "--host", "0.0.0.0"]
