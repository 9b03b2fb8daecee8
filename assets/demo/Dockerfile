# Nothing is downloaded: the server is a tiny static program that answers with index.html.
FROM scratch
COPY server /server
COPY index.html /index.html
USER 65534
ENTRYPOINT ["/server"]
