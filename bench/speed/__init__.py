"""The observer's cost, beside listeners written with Puppeteer and Playwright."""
