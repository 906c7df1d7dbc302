# The image of the Lambda function. Build it from the top of the repository; docs/lambda.md has the steps.
FROM public.ecr.aws/lambda/python:3.12

# A table or a saved index, as a path inside the repository, and the columns of a table, with commas between.
ARG REFERENCE=examples/vendors.csv
ARG ON=name

# Lambda's processor need not be the one that builds the image, and Numba's cache holds code for one kind only.
ENV NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=""

COPY pyproject.toml README.md LICENSE NOTICE /build/
COPY src /build/src
RUN pip install --no-cache-dir '/build[aws]' && rm -r /build

# Compile now, so that a cold start only copies the result.
RUN NUMBA_CACHE_DIR=/opt/compiled python -m samewise compile
ENV SAMEWISE_COMPILED=/opt/compiled

COPY ${REFERENCE} /opt/${REFERENCE}
RUN chmod -R a+rX /opt
ENV SAMEWISE_REFERENCE=/opt/${REFERENCE} SAMEWISE_ON=${ON}

CMD ["samewise.service.aws_lambda.handler"]
